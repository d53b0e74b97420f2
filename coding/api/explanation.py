"""An explanation that a notebook shows as its chart."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from coding.domain import explanation

if TYPE_CHECKING:
    import altair as alt

_CODES_IN_A_CHART = 5


class Explanation(explanation.Explanation):
    """The codes that a model suggests for a text, and each word's part in them. A notebook shows it as a chart."""

    def chart(self, codes: Sequence[str] = ()) -> "alt.LayerChart":
        """Draw each word's value for some codes.

        Args:
            codes: The names of the codes to draw. By default, the five likeliest.

        Returns:
            An Altair chart. Its `save` method writes `.svg`, `.png` or `.pdf`.
        """
        from coding.formats.word_chart import add_frame, word_chart

        return add_frame(word_chart(self, codes or self.likeliest(_CODES_IN_A_CHART)))

    def __repr__(self) -> str:
        suggested = ", ".join(f"{code} {self.probability(code):.0%}" for code in self.suggested)
        return f"<Explanation: {suggested or 'no code'}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Give a notebook the chart as SVG, since Altair's own display would fetch its scripts from another host."""
        svg = io.StringIO()
        self.chart().save(svg, format="svg")
        return {"image/svg+xml": svg.getvalue(), "text/plain": repr(self)}
