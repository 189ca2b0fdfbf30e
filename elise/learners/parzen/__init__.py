"""The sliding-window Parzen classifier of Pham et al. (2021)."""
