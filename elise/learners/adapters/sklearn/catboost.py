"""CatBoost's classifier, with what scikit-learn's wrappers expect of their parts."""

from typing import Self

import catboost
from sklearn.utils.metadata_routing import MetadataRequest


class CatBoostClassifier(catboost.CatBoostClassifier):
    def __sklearn_clone__(self) -> Self:
        """scikit-learn's own way fails on any setting that is a list or a dict."""
        return type(self)(**self.get_params())

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        return request
