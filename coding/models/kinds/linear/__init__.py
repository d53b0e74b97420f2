"""Card and Smith's logistic regression (section 3.1) and its features.

Enter through `model.LinearModel`. `features` extracts the features, with `brown` and `taggers`; `solver` fits a code.
"""
