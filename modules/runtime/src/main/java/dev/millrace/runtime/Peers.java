package dev.millrace.runtime;

import com.google.protobuf.Parser;
import dev.millrace.proto.Address;

/** Links to and from other nodes. A node may dial itself. A frame that does not parse closes its link. */
public interface Peers {
    /** The upkeep of one outgoing link. */
    interface Dial {
        /** Closes the link, if it is open, and dials no more. */
        void cancel();
    }

    /** Takes the links that others dial on this lane. Until it is called, they are turned away and try again. */
    <H> void accept(Lane lane, Parser<H> headers, LinkListener<H> listener);

    /** Keeps a link open: dials again at once when it closes, then at short intervals, for ever. */
    <H> Dial dial(int peerId, Address address, Lane lane, Parser<H> headers, LinkListener<H> listener);

    /** Tries to connect, briefly, and runs the task only if that is refused: nothing listens at the address. */
    void probe(Address address, Runnable onRefused);
}
