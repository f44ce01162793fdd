package dev.millrace.server.settings;

/** What a node does for its cluster. */
enum Role {
    BROKER,
    CONTROLLER
}
