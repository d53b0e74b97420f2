"""The fine-tuned model: a pretrained encoder that is trained on the coded responses.

Enter through `model.TunedModel`. `network` holds its layers and `training` fits them. `plan` chooses the encoder and
the length of training without importing torch, so that the time can be estimated beforehand.
"""
