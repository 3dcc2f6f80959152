// SPDX-License-Identifier: LGPL-2.1-only

// What the three chips share: a file of registers, time, the processor's sleep, and the commands
// through which a test runs a board. The other files are compiled together with this one.
//
// A model has only what the images use. It is written from RIOT's drivers and the chips' documented
// behaviour, and has never been compared with a chip. A register that it does not name keeps what
// is written to it.

using System;
using System.Collections.Generic;
using System.Linq;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Time;

namespace Antmicro.Renode.Peripherals.Sphinx
{
    // One action that is due later. Setting it again replaces the earlier one.
    public class Alarm
    {
        public Alarm(Chip chip)
        {
            this.chip = chip;
        }

        public void Set(double us, Action action)
        {
            var mine = ++generation;
            chip.After(us, () => { if(mine == generation) action(); });
        }

        public void Cancel() => generation++;

        private readonly Chip chip;
        private int generation;
    }

    // A counter that can stand still.
    public class Counter
    {
        public Counter(Chip chip, double tickUs)
        {
            this.chip = chip;
            TickUs = tickUs;
        }

        public double TickUs { get; set; }
        public bool Running { get; private set; }
        public uint Value => (uint)(long)Ticks;

        public void Run(bool on)
        {
            start = Ticks;
            since = chip.Now;
            Running = on;
        }

        public void Clear()
        {
            start = 0;
            since = chip.Now;
        }

        // How long until the bits of the mask next become `target`.
        public double UsUntil(uint target, uint mask)
        {
            var ticks = Ticks;
            return (((target - (uint)(long)ticks - 1) & mask) + 1.0 - ticks % 1) * TickUs;
        }

        private double Ticks => start + (Running ? (chip.Now - since) / TickUs : 0);

        private readonly Chip chip;
        private double start, since;
    }

    public abstract class Chip : IBytePeripheral, IWordPeripheral, IDoubleWordPeripheral,
        INumberedGPIOOutput, IKnownSize
    {
        protected Chip(IMachine machine, CortexM cpu)
        {
            this.machine = machine;
            this.cpu = cpu;
            Connections = Enumerable.Range(0, 64).ToDictionary(n => n, _ => (IGPIO)new GPIO());
            cpu.AddHookAtWfiStateChange(OnSleep);
        }

        public abstract long Size { get; }
        public IReadOnlyDictionary<int, IGPIO> Connections { get; }
        public Air Air { get; private set; }
        public SerialLine Serial { get; private set; }

        // What a test may set.
        public int SupplyMv { get; set; } = 3300;
        public int NoiseDbm { get; set; } = -100;
        public bool HasPeer { get; set; } = true;
        public abstract void PressButton();

        public double Now
        {
            get
            {
                if(cpu.OnPossessedThread) cpu.SyncTime();
                return machine.ElapsedVirtualTime.TimeElapsed.TotalMicroseconds;
            }
        }

        // Types the keys and queues the frames, which are in hex. Then it runs until a line or a
        // frame has come out, or for that long. It returns a line of JSON.
        public string Advance(int us, string keys, string frames)
        {
            Serial.Type(Convert.FromHexString(keys));
            foreach(var frame in frames.Split(' ', StringSplitOptions.RemoveEmptyEntries))
            {
                Air.Queue(Convert.FromHexString(frame));
            }
            var end = Now + us;
            while(Now < end && !Serial.Printed.Contains(10) && Air.Sent.Count == 0)
            {
                var slice = sleeping ? due.DefaultIfEmpty(end).Min() - Now + 200
                    : Serial.Printed.Count > 0 && Now < Serial.PrintedUntil + 200 ? 200 : 1000;
                var run = (ulong)Math.Max(1, Math.Ceiling(Math.Min(slice, end - Now)));
                EmulationManager.Instance.CurrentEmulation.RunFor(TimeInterval.FromMicroseconds(run));
            }
            return Report();
        }

        public string Dump(ulong address, int size) =>
            "memory " + Convert.ToHexString(machine.SystemBus.ReadBytes(address, size));

        public void Erase(ulong address, int size) => Fill(address, size, 0xff);

        public void Reset()
        {
            Account();
            boots++;
            sleeping = deep = radioOn = false;
            stored.Clear();
            readers.Clear();
            writers.Clear();
            due.Clear();
            foreach(var line in Connections.Values) line.Unset();
            Air = new Air(this);
            Serial = new SerialLine(this, Serial);
            watchdog = new Alarm(this);
            Build();
        }

        public byte ReadByte(long offset) => (byte)ReadDoubleWord(offset);
        public ushort ReadWord(long offset) => (ushort)ReadDoubleWord(offset);
        public void WriteByte(long offset, byte value) => WriteDoubleWord(offset, value);
        public void WriteWord(long offset, ushort value) => WriteDoubleWord(offset, value);

        public uint ReadDoubleWord(long offset) =>
            readers.TryGetValue(Base + offset, out var read) ? read() : this[Base + offset];

        public void WriteDoubleWord(long offset, uint value)
        {
            if(writers.TryGetValue(Base + offset, out var write)) write(value);
            else this[Base + offset] = value;
        }

        // For the parts of a model.

        public uint this[long address]
        {
            get => stored.GetValueOrDefault(address);
            set => stored[address] = value;
        }

        public bool Has(long address, uint bits) => (this[address] & bits) == bits;
        public void OnRead(long address, Func<uint> read) => readers[address] = read;

        // The action takes the place of storing the value.
        public void OnWrite(long address, Action<uint> write) => writers[address] = write;

        public void AfterWrite(long address, Action action) =>
            OnWrite(address, value => { this[address] = value; action(); });

        // Flags that a 1 sets in one register and clears in another.
        public void SetAndClear(long set, long clear, Action changed)
        {
            OnWrite(set, value => { this[set] |= value; changed(); });
            OnWrite(clear, value => { this[set] &= ~value; changed(); });
        }

        public void After(double us, Action action)
        {
            if(us > 1e10) return;
            var boot = boots;
            var delay = (ulong)Math.Max(1, Math.Ceiling(us));
            var at = Now + delay;
            due.Add(at);
            machine.ScheduleAction(TimeInterval.FromMicroseconds(delay), _ =>
            {
                if(boot != boots) return;
                due.Remove(at);
                action();
            });
        }

        // For a flag that the processor polls. Skipping some of its time is much faster.
        public bool Polled(bool ready)
        {
            if(!ready && cpu.OnPossessedThread) cpu.SkipTime(TimeInterval.FromMicroseconds(4));
            return ready;
        }

        // Something that a real chip would not forgive, or that would waste current.
        public void FaultIf(bool condition, string what)
        {
            if(condition) faults.Add(what);
        }

        public void SwitchRadio(bool on)
        {
            Account();
            radioOn = on;
        }

        // A WFI with an interrupt pending takes no time on a chip, but in Renode until the next event.
        public bool IsStalled => !sleeping && Bus.ReadWord(cpu.PC.RawValue - 2) == Wfi;

        public IBusController Bus => machine.SystemBus;
        public Random Random { get; } = new Random(1);

        // Maps the registers, at each reset.
        protected abstract void Build();

        // The names of the parts that draw current, besides the processor and the radio.
        protected abstract IEnumerable<string> PartsOn();

        protected virtual void OnDeepSleep() { }
        protected virtual void OnDeepWake() { }
        protected bool Deep => deep;
        protected int RamKb { get; set; }

        protected void Fill(ulong address, int size, byte value) =>
            machine.SystemBus.WriteBytes(Enumerable.Repeat(value, size).ToArray(), address);

        protected void ErasePage(ulong address, int size)
        {
            FaultIf(SupplyMv < 2000, "an erasure on a failing supply");
            erasures++;
            Erase(address, size);
        }

        protected void KickWatchdog(double us) => watchdog.Set(us, machine.RequestReset);

        private void OnSleep(bool entering)
        {
            const ulong SystemControl = 0xE000ED10, SleepDeep = 4;

            Account();
            var wasDeep = deep;
            sleeping = entering;
            deep = entering && (machine.SystemBus.ReadDoubleWord(SystemControl) & SleepDeep) != 0;
            if(deep)
            {
                foreach(var part in On()) FaultIf(true, $"deep sleep with the {part} on");
                FaultIf(Now < Serial.PrintedUntil, "deep sleep while a byte goes out");
                OnDeepSleep();
            }
            else if(wasDeep)
            {
                OnDeepWake();
            }
        }

        private IEnumerable<string> On() => radioOn ? PartsOn().Append("radio") : PartsOn();

        private void Account()
        {
            var passed = Now - accounted;
            accounted += passed;
            runningUs += sleeping ? 0 : passed;
            deepUs += deep ? passed : 0;
            radioUs += radioOn ? passed : 0;
        }

        private string Report()
        {
            string List(IEnumerable<string> texts) =>
                "[" + string.Join(",", texts.Select(text => $"\"{text}\"")) + "]";

            Account();
            var report = $"state {{\"us\":{(long)Now},\"boots\":{boots},\"pc\":{cpu.PC.RawValue},"
                + $"\"running_us\":{(long)runningUs},\"deep_us\":{(long)deepUs},"
                + $"\"radio_us\":{(long)radioUs},\"erasures\":{erasures},\"ram_kb\":{RamKb},"
                + $"\"on\":{List(On())},\"faults\":{List(faults)},"
                + $"\"printed\":\"{Convert.ToHexString(Serial.Printed.ToArray())}\","
                + $"\"frames\":{List(Air.Sent.Select(frame => Convert.ToHexString(frame)))}}}";
            faults.Clear();
            Serial.Printed.Clear();
            Air.Sent.Clear();
            return report;
        }

        private const long Base = 0x40000000;
        private const ushort Wfi = 0xbf30;

        private readonly IMachine machine;
        private readonly CortexM cpu;
        private readonly Dictionary<long, uint> stored = new();
        private readonly Dictionary<long, Func<uint>> readers = new();
        private readonly Dictionary<long, Action<uint>> writers = new();
        private readonly HashSet<string> faults = new();
        private readonly List<double> due = new();
        private Alarm watchdog;
        private bool sleeping, deep, radioOn;
        private int boots, erasures;
        private double accounted, runningUs, deepUs, radioUs;
    }
}
