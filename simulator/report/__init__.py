"""Reports, comparisons and CSV exports of finished runs, made from their folders alone."""

from simulator.report.page import write_report
from simulator.report.plots import plot_blocks

__all__ = ["plot_blocks", "write_report"]
