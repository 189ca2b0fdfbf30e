"""The learner `forest`: experts with different memories, mixed by how each has done."""
