"""Streams that are generated: Gaussian blobs, simple shapes, loans and payments."""
