package dev.millrace.cli;

/** Ends a command whose options make no sense, before it has done anything, with exit code 2. */
final class Misuse extends RuntimeException {
    private static final long serialVersionUID = 1;

    Misuse(String message) {
        super(message);
    }

    static void unlessWithin(String option, long value, long least, long most) {
        if (value < least || value > most) {
            String range = most >= Integer.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw new Misuse(option + " must be " + range + ", not " + value);
        }
    }
}
