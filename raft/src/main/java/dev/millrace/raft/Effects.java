package dev.millrace.raft;

import java.util.List;
import java.util.Optional;

/** What the core wants done. The next write comes only after {@link RaftCore#written} has reported this one. */
record Effects(List<Envelope> sendNow, Optional<Write> write) {}
