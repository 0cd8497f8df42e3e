from landwatch.diagnose.doctor.servers import _EXPORTER_FAULTS
from landwatch.diagnose.live.services import Exporter, Samples
from support.metric_names import SERIES_NAMES


def test_the_doctor_reads_only_metrics_that_the_exporter_has():
    scrape = Samples("".join(f"{name} 0\n" for name in SERIES_NAMES), Exporter.metric_prefix)

    for gauge, *_ in _EXPORTER_FAULTS:
        assert scrape.value(f"landwatch_{gauge}") == 0, gauge
