"""Asks the model and runs its calls, until it answers without one."""

from armrunner.basic.events import Events
from armrunner.basic.provider import Provider
from armrunner.basic.reply import Call
from armrunner.basic.session import Session
from armrunner.basic.tool import Result
from armrunner.basic.toolbox import Toolbox


def run_loop(system: str, session: Session, provider: Provider, toolbox: Toolbox, events: Events) -> None:
    while True:
        messages = [{"role": "system", "content": system}, *session.messages]
        reply = provider.complete(messages, toolbox.tools.values())
        events.emit("model", model=reply.model, text=reply.text, usage=reply.usage, cost=reply.cost)
        provider.thinking.check_answer(thought=reply.thought)  # after the event, as the answer is paid for
        session.add(reply.message)
        for call in reply.calls:
            events.emit("tool_call", id=call.id, name=call.name, arguments=call.given if call.fault else call.arguments)
            result = _run(call, toolbox)
            session.answer(call.id, result.output)
            events.emit("tool_result", id=call.id, error=result.error, output=result.output)
        toolbox.check_servers()
        if not reply.calls:
            return


def _run(call: Call, toolbox: Toolbox) -> Result:
    if call.name not in toolbox.tools:
        offered = ", ".join(toolbox.tools) or "none"
        return Result(f"There is no tool named {call.name!a}. The tools are: {offered}.", error=True)
    if call.fault:
        return Result(call.fault, error=True)
    return toolbox.tools[call.name].call(call.arguments)
