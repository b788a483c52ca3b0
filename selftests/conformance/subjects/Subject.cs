// SPDX-License-Identifier: GPL-2.0-only
// .NET's subject. ../subject.py describes the commands, but for these:
//
//   paced N         churn N blocks whose size the runtime is told
//   getenv NAME     print "value" and that variable, or "unset"
//   resume          end the region that "stop" began, which throws if there was a collection
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

internal sealed class Block
{
    private const long Bytes = 2 << 20;
    private readonly IntPtr block;
    private readonly bool paced;

    [DllImport("native.so")]
    private static extern IntPtr block_new(byte canary);

    [DllImport("native.so")]
    private static extern void block_free(IntPtr block);

    public Block(bool canary = false, bool paced = false)
    {
        block = block_new(Convert.ToByte(canary));
        this.paced = paced;
        if (paced)
            GC.AddMemoryPressure(Bytes);
    }

    ~Block()
    {
        block_free(block);
        if (paced)
            GC.RemoveMemoryPressure(Bytes);
    }
}

internal static class Subject
{
    private static readonly List<byte[]> kept = new List<byte[]>();

    [DllImport("native.so")]
    private static extern void native_report(string word);

    [DllImport("native.so")]
    private static extern void native_obey(string line);

    private static void Repeat(string count, Action action)
    {
        for (int i = int.Parse(count); i > 0; i--)
            action();
    }

    private static Thread Worker(string blocks, int thenSleeps)
    {
        var thread = new Thread(() =>
        {
            Repeat(blocks, () => _ = new Block());
            native_report("worked");
            Thread.Sleep(thenSleeps);
        })
        { IsBackground = true };
        thread.Start();
        return thread;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Plant()
    {
        var canary = new Block(canary: true);
        GC.Collect();
        GC.Collect();
        GC.KeepAlive(canary);
    }

    private static void Run(string line, string[] words)
    {
        switch (words[0])
        {
            case "churn": Repeat(words[1], () => _ = new Block()); break;
            case "paced": Repeat(words[1], () => _ = new Block(paced: true)); break;
            case "keep": Repeat(words[1], () => Repeat("1024", () => kept.Add(new byte[1024]))); break;
            case "threads":
                Enumerable.Range(0, int.Parse(words[1])).Select(_ => Worker(words[2], 0)).ToList()
                    .ForEach(thread => thread.Join());
                break;
            case "background": Worker(words[1], Timeout.Infinite); break;
            case "plant": Plant(); break;
            case "turn" or "generational": Thread.Sleep(10); break;
            case "stop": GC.TryStartNoGCRegion(16 << 20); break;
            case "resume": GC.EndNoGCRegion(); break;
            case "getenv":
                Console.WriteLine("value " + (Environment.GetEnvironmentVariable(words[1]) ?? "unset"));
                break;
            case "exit": Environment.Exit(int.Parse(words[1])); break;
            case "sleep":
                native_report("sleeping");
                Thread.Sleep(Timeout.Infinite);
                break;
            default: native_obey(line); break;
        }
    }

    private static void Main()
    {
        // The console opens its descriptors on first use.
        var input = Console.In;

        native_report("done");
        for (string line; (line = input.ReadLine()) != null; native_report("done"))
            Run(line, line.Split(' '));
    }
}
