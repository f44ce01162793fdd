package dev.millrace.metadata.settings;

/** What a node does for its cluster. */
public enum Role {
    BROKER,
    CONTROLLER
}
