"""The export as a download, the same from the API and from the pages."""

from django.http import StreamingHttpResponse
from django.utils import timezone

from companions.accounts.models import Person
from memory_admin.transfer.exporting import export_chunks


def export_response(person: Person) -> StreamingHttpResponse:
    disposition = f'attachment; filename="memory-admin-{timezone.now():%Y-%m-%d}.json"'
    return StreamingHttpResponse(
        export_chunks(person), content_type="application/json", headers={"Content-Disposition": disposition}
    )
