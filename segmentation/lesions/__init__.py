"""What can be made of an outlined lesion: crops, overlays, polygons and measurements. None is a diagnosis."""
