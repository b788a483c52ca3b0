// SPDX-License-Identifier: GPL-2.0-only

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Knows nothing of extmem. It drops 150 MiB of direct buffers, and waits for its input to end. */
public final class Sleeper {
    private Sleeper() {}

    public static void main(String[] args) throws IOException {
        List<ByteBuffer> held = new ArrayList<>();

        for (int i = 0; i < 150; i++) {
            held.add(ByteBuffer.allocateDirect(1 << 20));
        }
        held.clear();
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
