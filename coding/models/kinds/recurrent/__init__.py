"""Card and Smith's recurrent networks (section 3.2, Appendices D and E)."""
