"""Predictions for every answer from models that never saw that answer's codes, for correcting shares.

Enter at `stacking.predict_held_out`, which takes the `features.AnswerFeatures` of a group's distinct answers.
"""
