package dev.millrace.server.settings;

import java.util.List;

/** Everything that is wrong with a node's settings. Each problem is a line that names the setting and the cure. */
public final class InvalidSettings extends RuntimeException {
    private static final long serialVersionUID = 1;

    InvalidSettings(List<String> problems) {
        super(String.join("\n", problems));
    }
}
