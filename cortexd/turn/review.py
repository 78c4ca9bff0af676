"""The after-action review, as it is asked for. views/after_action.py makes it, since the briefing needs it too."""

from typing import Any

from cortexd.model import times
from cortexd.views.after_action import Hindsight


def review_json(hindsight: Hindsight) -> dict[str, Any]:
    runs = [
        {
            "date": times.iso(review.at),
            "session": review.session,
            "request": review.request,
            "points": list(review.points),
            "tools": [use._asdict() | {"causes": list(use.causes)} for use in review.tools],
            "corrections": review.corrections,
        }
        for review in hindsight.reviews
    ]
    return {"runs": runs, "failing": [use._asdict() | {"causes": list(use.causes)} for use in hindsight.failing]}
