from segmentation.reports.charts.catalogue import PICTURE_TYPES, find_chart

__all__ = ["PICTURE_TYPES", "find_chart"]
