package dev.millrace.storage;

import java.io.IOException;

/** A change to a file failed because the volume is full. Unlike any other failure of the disk, it may be retried. */
final class NoRoomException extends IOException {
    private static final long serialVersionUID = 1;

    NoRoomException(IOException cause) {
        super(cause.getMessage(), cause);
    }
}
