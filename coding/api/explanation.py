"""An explanation that a notebook shows as its chart."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from coding.domain import explanation

if TYPE_CHECKING:
    import altair as alt


class Explanation(explanation.Explanation):
    def chart(self, codes: Sequence[str] = ()) -> "alt.LayerChart":
        """Of the five likeliest codes, unless some are named. Its `save` writes `.svg`, `.png` or `.pdf`."""
        from coding.formats.word_chart import add_frame, word_chart

        return add_frame(word_chart(self, codes or self.likeliest(5)))

    def __repr__(self) -> str:
        chances = ", ".join(f"{code} {self.probability(code):.0%}" for code in self.suggested)
        return f"<Explanation: {chances or 'no code'}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """As SVG, since Altair's own display would fetch its scripts from another host."""
        self.chart().save(drawn := io.StringIO(), format="svg")
        return {"image/svg+xml": drawn.getvalue(), "text/plain": repr(self)}
