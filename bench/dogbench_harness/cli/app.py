"""What the commands are registered with."""

from cyclopts import App, Parameter

app = App(
    name="bench",
    help="How much faster does a character learn a task when it only plans?",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
urdf = App(name="urdf", help="Take the corgi to other projects, or bring another quadruped here.")
app.command(urdf)
