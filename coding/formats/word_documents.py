"""A Word document in the plain style of a manuscript: numbered captions, tables with three rules, and figures."""

import io
from collections.abc import Sequence
from typing import IO, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor
from docx.table import _Cell
from docx.text.paragraph import Paragraph

from coding.formats.markup import xml_safe

TEXT_INCHES = 6.5
_MAX_FIGURE_INCHES = 7.4  # in height, which leaves room for its caption and its note
_FONT = "Times New Roman"
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
_TABLE_STYLE = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="Rules">
  <w:name w:val="Rules"/>
  <w:tblPr>
    <w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>
    <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders><w:bottom {_RULE}/></w:tcBorders></w:tcPr></w:tblStylePr>
</w:style>"""


class TableCell(NamedTuple):
    """What one cell of a table says."""

    text: str
    raised: str = ""
    """Follows the text as a superscript."""
    below: str = ""
    """Stands under the text, in smaller type."""
    bold: bool = False
    indent: int = 0


class Manuscript:
    """A document that is written from top to bottom. Whatever text it is given stays plain text."""

    def __init__(self, title: str) -> None:
        self._document = docx.Document()
        self._counts = {"Table": 0, "Figure": 0}
        self._set_up_styles()
        section = self._document.sections[0]
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Inches(1)
        footer = section.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _add_field(footer, "PAGE", "1")
        properties = self._document.core_properties
        properties.title = xml_safe(title)[:255]
        properties.author = properties.comments = ""
        self.add_heading(title, level=0)

    def _set_up_styles(self) -> None:
        styles = self._document.styles
        styles.element.append(parse_xml(_TABLE_STYLE))
        for name in ("Table Text", "Note"):
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        sizes = {
            "Normal": 11,
            "Title": 18,
            "Heading 1": 14,
            "Heading 2": 12,
            "Heading 3": 11,
            "Caption": 11,
            "Quote": 11,
            "Table Text": 9.5,
            "Note": 9,
        }
        for name, points in sizes.items():
            font = styles[name].font
            properties = styles[name].element.get_or_add_rPr()
            properties.remove(properties.get_or_add_rFonts())  # a theme's font would win over the one named here
            font.name = _FONT
            font.size = Pt(points)
            font.color.rgb = RGBColor(0, 0, 0)
        for border in styles["Title"].element.xpath("w:pPr/w:pBdr"):
            border.getparent().remove(border)
        styles["Caption"].font.bold = styles["Quote"].font.italic = False
        styles["Caption"].paragraph_format.keep_with_next = True
        styles["Caption"].paragraph_format.space_before = Pt(14)
        styles["Quote"].paragraph_format.left_indent = Inches(0.5)
        styles["Note"].paragraph_format.space_before = Pt(4)
        spacing = styles["Table Text"].paragraph_format
        spacing.space_before = spacing.space_after = Pt(1.5)
        spacing.line_spacing = 1

    def add_heading(self, text: str, level: int = 1, *, on_new_page: bool = False) -> None:
        """Add a heading. Level 0 is the document's title."""
        self._document.add_heading(xml_safe(text), level).paragraph_format.page_break_before = on_new_page or None

    def add_paragraph(self, text: str, style: str = "Normal") -> None:
        """Add a paragraph in the style `Normal` or `Quote`."""
        self._document.add_paragraph(xml_safe(text), style)

    def add_caption(self, kind: str, text: str, *, on_new_page: bool = False) -> int:
        """Add the caption of the next `Table` or `Figure`, and return its number. Word renumbers it if it is moved."""
        self._counts[kind] += 1
        paragraph = self._document.add_paragraph(style="Caption")
        paragraph.paragraph_format.page_break_before = on_new_page or None
        paragraph.add_run(f"{kind} ").bold = True
        _add_field(paragraph, f"SEQ {kind}", str(self._counts[kind]), bold=True)
        paragraph.add_run(". ").bold = True
        paragraph.add_run(xml_safe(text))
        return self._counts[kind]

    def add_note(self, text: str) -> None:
        """Add the note under a table or a figure."""
        paragraph = self._document.add_paragraph(style="Note")
        paragraph.add_run("Note. ").italic = True
        paragraph.add_run(xml_safe(text))

    def add_table(self, rows: Sequence[Sequence[TableCell]], inches: Sequence[float], text_columns: int = 1) -> None:
        """Add a table whose first row is repeated on each page. Columns after the `text_columns` are centred."""
        table = self._document.add_table(0, len(inches), style="Rules")
        table.autofit = False
        for column, width in zip(table.columns, inches, strict=True):
            column.width = Inches(width)
        text_style = self._document.styles["Table Text"].style_id
        for number, cells in enumerate(rows):
            row = table.add_row()
            for flag in ("cantSplit", "tblHeader")[: 1 if number else 2]:
                row._tr.get_or_add_trPr().append(parse_xml(f"<w:{flag} {nsdecls('w')}/>"))
            for position, (target, cell) in enumerate(zip(row.cells, cells, strict=True)):
                paragraph = _fill(target, cell, text_style)
                if position >= text_columns:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                if number == 0 or number >= len(rows) - 3:  # no heading or last row stands alone on a page
                    paragraph.paragraph_format.keep_with_next = True

    def add_figure(self, png: bytes, description: str) -> None:
        """Add a picture, as wide as the text unless it would then be too tall. `description` is for screen readers."""
        paragraph = self._document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(io.BytesIO(png), width=Inches(TEXT_INCHES))
        shrinkage = min(1, Inches(_MAX_FIGURE_INCHES) / picture.height)
        picture.width, picture.height = (Inches(side.inches * shrinkage) for side in (picture.width, picture.height))
        picture._inline.docPr.set("descr", xml_safe(description))

    def save(self, out: IO[bytes]) -> None:
        """Write the document."""
        self._document.save(out)


def _add_field(paragraph: Paragraph, instruction: str, shown: str, *, bold: bool = False) -> None:
    run = f"<w:r>{'<w:rPr><w:b/></w:rPr>' if bold else ''}<w:t>{shown}</w:t></w:r>"
    paragraph._p.append(parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="{instruction}">{run}</w:fldSimple>'))


def _fill(target: _Cell, cell: TableCell, style_id: str) -> Paragraph:
    paragraph: Paragraph = target.paragraphs[0]
    paragraph._p.style = style_id  # looking the style up by its name for each cell would take most of the time
    if cell.indent:
        paragraph.paragraph_format.left_indent = Inches(0.15 * min(cell.indent, 8))
    paragraph.add_run(xml_safe(cell.text)).bold = cell.bold or None
    if cell.raised:
        paragraph.add_run(f" {cell.raised}").font.superscript = True
    if cell.below:
        paragraph.add_run(f"\n{xml_safe(cell.below)}").font.size = Pt(8)
    return paragraph
