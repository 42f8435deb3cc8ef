"""Write the generated files: `python -m grafana.builders`."""

from pathlib import Path

from grafana.builders import generate
from htcondor_exporter.commands.dashboards import PROVISIONING, provisioning

GRAFANA = Path(__file__).parents[1]

for name, text in generate().items():
    (GRAFANA / "dashboards" / name).write_text(text)
(GRAFANA / "provisioning" / PROVISIONING).write_text(provisioning())
