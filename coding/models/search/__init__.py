"""Bayesian optimisation of settings (Card and Smith, Appendices B and C).

Start with `run.run_search`, which carries out a `plan.Search`. `spaces` lists what is varied, `optimiser` proposes each
trial, `trial` scores it, and `parallel` provides the workers.
"""
