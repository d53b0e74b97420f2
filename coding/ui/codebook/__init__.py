"""The codebook's pages: `editor` adds and changes codes, and `themes.themes_page` makes codes from themes."""
