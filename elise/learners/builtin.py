"""The learners that come with ELISE. Each is imported only when it is used."""

BUILT_IN = {
    "forest": "elise.learners.forest.learner:Forest",
    "cd3": "elise.learners.trees.cd3:CD3",
    "cd3-latency": "elise.learners.trees.cd3:CD3WithLatency",
    "cut-tree": "elise.learners.trees.cut_tree:CutTree",
    "tree": "elise.learners.trees.plain:PlainTree",
    "parzen": "elise.learners.parzen.learner:Parzen",
    "self-training": "elise.learners.self_training:SelfTraining",
    "majority": "elise.learners.baselines:Majority",
    "latest-label": "elise.learners.baselines:LatestLabel",
    "score": "elise.learners.logged:LoggedScore",
}
BASELINES = ("majority", "latest-label")  # they ignore the attributes
