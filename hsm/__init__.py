"""Acoustic unit discovery with the Hierarchical Subspace HMM (Yusuf et al. 2021)."""
