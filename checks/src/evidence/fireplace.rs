//! Where vim-fireplace depends on a server's behaviour.

use proof::{Client, Repository};

pub const CLIENT: Client = Client { id: "fireplace", name: "vim-fireplace" };
const SOURCE: Repository =
    Repository::github("tpope/vim-fireplace", "5e66509599de92550762cf2681338fc4cd1e71cf")
        .of(&CLIENT);

lines! {
    in SOURCE:
    BENCODE = "pythonx/fireplace.py", 139..=149,
        "drops the connection on a frame that it cannot decode";
    UTF8 = "pythonx/fireplace.py", 67..=73, "decodes every string as strict UTF-8";
    ROUTE_BY_ID = "autoload/fireplace/transport.vim", 131..=141,
        "finds a reply's callbacks by `id` and forgets them on `done`";
    STATUS_LIST = "autoload/fireplace/transport.vim", 138..=140,
        "searches `status` as a list for `done`";
    SESSION_CLOSED = "autoload/fireplace/transport.vim", 147..=149,
        "forgets a session when its status is `session-closed`";
    DESCRIBE = "autoload/fireplace/transport.vim", 205..=206,
        "waits for the reply to `describe` while it connects";
    OP_SUPPORTED = "autoload/fireplace/transport.vim", 258..=260,
        "looks an op up in the `ops` dict";
    HANDSHAKE = "autoload/fireplace/transport.vim", 212..=220,
        "connects by evaluating several forms with no session and indexing their values, unless the server offers `classpath`";
    SPLIT_VALUES = "autoload/fireplace/transport.vim", 33..=42,
        "joins `value` chunks and starts a new value only at a message with `ns`";
    PIPELINING = "autoload/fireplace/transport.vim", 297..=304,
        "sends a request without waiting for earlier ones to finish";
    CLONE = "autoload/fireplace/session.vim", 19..=22, "takes its session from `new-session`";
    SESSION = "autoload/fireplace/session.vim", 72..=75,
        "sends requests in the session that it cloned";
    SCRATCH_SESSION = "autoload/fireplace/session.vim", 76..=80,
        "runs background work in a clone of the user's session";
    VALUE = "autoload/fireplace.vim", 1244..=1249, "echoes each `value`";
    STDOUT = "autoload/fireplace.vim", 1238..=1240, "echoes `out`";
    STDERR = "autoload/fireplace.vim", 1241..=1243, "echoes `err`";
    EX = "autoload/fireplace.vim", 1371..=1376, "learns that an eval failed from `ex`";
    DONE = "autoload/fireplace.vim", 1346..=1364, "holds the editor until the eval is `done`";
    STDIN = "autoload/fireplace.vim", 1347..=1361,
        "sends keys typed during an eval as `stdin`, without waiting for `need-input`";
    INTERRUPT = "autoload/fireplace.vim", 1365..=1369,
        "interrupts an eval when the user stops waiting, and keeps the session";
    EVAL_NS = "autoload/fireplace.vim", 1325..=1327,
        "evaluates in the buffer's namespace by default";
    EVAL_LOCATION = "autoload/fireplace.vim", 1638..=1640,
        "sends `file`, `line` and `column` with an eval";
    PRINT_OPTIONS = "autoload/fireplace.vim", 1584..=1594,
        "sends print options and asks for values to be streamed";
    COMPLETE = "autoload/fireplace.vim", 268..=288,
        "sends `complete` with a `symbol` and waits for `done`";
    INFO = "autoload/fireplace.vim", 1933..=1941,
        "sends `info` with a `symbol` and uses a reply that has `file` or `doc`";
    PORT_FILE = "autoload/fireplace.vim", 976..=978,
        "connects to the port in the nearest `.nrepl-port`";
}
