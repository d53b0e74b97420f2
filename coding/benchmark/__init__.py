"""The ANES 2008 benchmark: our scores beside the published ones.

Start with `api.benchmark_anes`. A cell is one model or study on one group: `runner` plans and runs the cells, `cell`
runs one, and `results` stores them. `columns` lists the models and `effort` the studies. `report` writes the tables.
"""
