"""The steps from an empty organization to its first collective fact."""

from dataclasses import astuple

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, admins_only
from memory_admin.actions.checklist import checklist_of


@require_safe
@admins_only
def checklist(request: PersonRequest) -> HttpResponse:
    """The page polls this too, and gets no content until a step changes."""
    done = checklist_of(request.user.organization_id, viewer=request.user)
    steps = [step for step in astuple(done) if step is not None]
    shown = "".join(str(int(step)) for step in steps)
    if request.htmx and request.GET.get("shown") == shown:
        return HttpResponse(status=204)
    context = {"done": done, "shown": shown, "count": sum(steps), "total": len(steps), "finished": steps[-1]}
    context["current"] = 0 if steps[-1] else steps.index(False) + 1
    return render(request, "pages/checklist/index.html", context)
