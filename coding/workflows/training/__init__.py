"""Training a group's models, and passing them between projects.

A `recipe.Recipe` says what to train. `trainer.train` trains it in this process, and `background.start_training` in a
worker. `auto` is the default training, and `fitting` holds the steps that all trainings share. `starting_model` lets
it start from another question's model. `time_estimate` and `learning_curve` make forecasts, and `model_exchange` reads
and writes model files.
"""
