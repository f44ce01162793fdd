package dev.millrace.runtime;

/** The node's own state is wrong. Carrying on could lose data, so whoever catches this calls {@link Loop#fail}. */
public final class BrokenInvariant extends Error {
    private static final long serialVersionUID = 1;

    /** The message gives the numbers involved. */
    public BrokenInvariant(String message) {
        super(message);
    }
}
