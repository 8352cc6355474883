"""The templates of the reports' pages, which escape whatever is put into them."""

import base64

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("dogbench_harness.report", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters["base64"] = lambda content: base64.b64encode(content).decode()
