"""Streaming readers of export formats. They know no Django; `upload.open_upload` is the way in."""
