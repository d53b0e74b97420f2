"""Card and Smith's logistic regression (section 3.1) and its features."""
