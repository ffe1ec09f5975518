"""What can be made of an outlined lesion: crops, overlays and measurements. None is a diagnosis."""
