package com.acme.tax;

import java.io.IOException;
import java.nio.file.*;

class Steps {
    static void step(String name) throws IOException {
        Path ran = Paths.get(System.getenv("RAN"));
        boolean isFirst = !Files.readAllLines(ran).contains(name);
        Files.write(ran, (name + "\n").getBytes(), StandardOpenOption.APPEND);
        String mode = String.valueOf(System.getenv("FAILING"));
        if (mode.equals("all") || !name.startsWith("ok") && (mode.equals("some") || mode.equals("once") && isFirst)) {
            throw new IllegalStateException("the lease of " + name + " was lost");
        }
    }
}
