"""Card and Smith's recurrent networks (section 3.2, Appendices D and E).

Enter through `model.RecurrentModel`. `vocabulary` makes its inputs, `network` and `cells` are its layers, and
`training` fits them.
"""
