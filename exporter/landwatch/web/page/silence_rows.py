"""Alertmanager's silences, as rows."""

from collections.abc import Sequence

from landwatch.model.silences import Silence
from landwatch.model.times import format_duration
from landwatch.web.page.query import Query
from landwatch.web.page.rows import Row, Section, select


def silence_section(silences: Sequence[Silence], query: Query, now: float) -> Section:
    def row(silence: Silence) -> Row:
        return Row(
            key=(silence.id,),
            title=silence.selector,
            note=f"{silence.created_by}: “{silence.comment}”",
            figure=format_duration(silence.ends_at - now),
            caption="left",
            times=(("until", silence.ends_at),),
        )

    hint = "Alertmanager tells nobody of the alerts that these match"
    return Section("silences", "Silences", hint, *select(silences, row, query))
