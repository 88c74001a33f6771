"""The tools as the SDK's server. Importing this loads the SDK."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from memory_admin.actions.agents import Agent
from memory_admin.doors.common import EXPECTED, failure_of, in_thread
from memory_admin.doors.mcp.tools import INSTRUCTIONS, Tools

FindAgent = Callable[[Context], Agent]

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
TOOLS: dict[Callable[..., Any], ToolAnnotations] = {
    Tools.log_message: ToolAnnotations(destructive_hint=False, open_world_hint=False),
    Tools.get_context: READS,
    Tools.search_log: READS,
    Tools.list_memories: READS,
    Tools.list_follow_ups: READS,
    Tools.forget_memory: ToolAnnotations(destructive_hint=True, idempotent_hint=True, open_world_hint=False),
    Tools.get_associations: READS,
}


def build_server(find_agent: FindAgent) -> MCPServer:
    """`find_agent` is asked at every call, so that a revoked key or the switch holds at once."""
    # Left to itself, the SDK adds a log handler that would print people's words.
    server = MCPServer("memory-admin", instructions=INSTRUCTIONS, version=version("memory-admin"), log_level=None)
    for method, hints in TOOLS.items():
        server.add_tool(
            _tool(method, find_agent), method.__name__, description=inspect.getdoc(method), annotations=hints
        )
    return server


def _tool(method: Callable[..., Any], find_agent: FindAgent) -> Callable[..., Any]:
    """The method, with the SDK's context in the place of `self`."""

    async def tool(context: Context, **arguments: Any) -> Any:
        try:
            return await in_thread(lambda: method(Tools(find_agent(context)), **arguments))
        except EXPECTED as error:
            raise ToolError(failure_of(error).message) from None

    signature = inspect.signature(method)
    own, *parameters = signature.parameters.values()
    tool.__name__ = method.__name__
    tool.__annotations__ = {"context": Context, **method.__annotations__}
    vars(tool)["__signature__"] = signature.replace(
        parameters=[own.replace(name="context", annotation=Context), *parameters]
    )
    return tool
