"""The list of studies."""

import dash
from dash import dcc, html

from esn_core.store import open_store
from pages.components import empty_state, listing


def layout(**_: str) -> html.Div:
    store = open_store()
    if not (studies := store.studies.all()):
        text = "A study repeats each condition over many seeds, and tests the differences."
        return html.Div(empty_state("No studies yet", text, "Launch one", "/"), className="studies")
    rows = []
    for study in studies:
        statuses = [run.status for run in store.runs.of_study(study.id)]
        progress = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        link = dcc.Link(study.name, href=f"/studies/{study.id}", className="link")
        rows.append([link, len(study.conditions), study.seeds, progress])
    table = html.Div(listing(["Name", "Conditions", "Seeds", "Runs"], rows), className="card")
    return html.Div([html.H1("Studies"), table], className="studies")


dash.register_page(__name__, path="/studies", title="Studies · ESN Evolve", layout=layout)
