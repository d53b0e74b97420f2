from coding.ui.common import session
from coding.ui.reliability import coders
from coding.ui.reliability.sheets import sheet_exchange

space = session.require_workspace()
if not space.group.codebook:
    session.stop_with_link("Coders need a codebook, and there is none yet.", "codebook", "Write or upload a codebook")
coders.rounds(space)
sheet_exchange(space)
coders.agreement(space)
