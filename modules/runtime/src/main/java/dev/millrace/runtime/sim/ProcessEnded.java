package dev.millrace.runtime.sim;

/** Unwinds code whose process died under it. */
final class ProcessEnded extends Error {
    private static final long serialVersionUID = 1;

    ProcessEnded() {
        super("this disk's process has ended: call through Machine.run, and ask for Machine.disk again after a crash");
    }
}
