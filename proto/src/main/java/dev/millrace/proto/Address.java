package dev.millrace.proto;

/** A host and a port. The host is resolved on every connect. */
public record Address(String host, int port) {
    /**
     * Reads {@code host:port} or {@code [ipv6]:port}. The host may be empty.
     *
     * @throws IllegalArgumentException if the text is neither
     */
    public static Address parse(String text) {
        int colon = text.lastIndexOf(':');
        String port = text.substring(colon + 1);
        if (colon < 0 || !port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
            throw new IllegalArgumentException("'" + text + "' is not host:port with a port up to 65535");
        }
        return new Address(text.substring(0, colon).replaceAll("^\\[(.*)]$", "$1"), Integer.parseInt(port));
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
