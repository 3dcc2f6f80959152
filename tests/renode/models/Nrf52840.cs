// SPDX-License-Identifier: LGPL-2.1-only

// nrf52840dk: an nRF52840 at 64 MHz whose thermometer reads 23.25 degrees. It has no USB and no
// CryptoCell. Its peripherals have tasks from offset 0, and events from 0x100.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    public class Nrf52840 : Chip
    {
        public Nrf52840(IMachine machine, CortexM cpu) : base(machine, cpu)
        {
            RamKb = 256;
            Reset();
        }

        public override long Size => 0x20000;

        // What the port's LATCH register reads.
        public uint Latch { get; set; }
        public bool SensesButton { get; set; }

        public override void PressButton() => Latch |= SensesButton ? 1u << 11 : 0;

        public void OnTask(long address, Action task) => OnWrite(address, _ => task());

        // Maps a peripheral's events and interrupt, and returns what raises the event at an offset.
        public Action<int> MapEvents(long peripheral, params int[] events)
        {
            void Update() => Connections[(int)(peripheral >> 12 & 63)].Set(events.Any(offset =>
                Has(peripheral + offset, 1) && Has(peripheral + 0x304, 1u << (offset - 0x100) / 4)));

            SetAndClear(peripheral + 0x304, peripheral + 0x308, Update);
            foreach(var offset in events)
            {
                AfterWrite(peripheral + offset, Update);
            }
            return offset => { this[peripheral + offset] = 1; Update(); };
        }

        protected override void Build()
        {
            BuildPower();
            BuildUart();
            BuildRtc();
            BuildSmallParts();
            timers = new[] { 0x40009000, 0x4000a000 }.Select(BuildTimer).ToArray();
            new Nrf52Radio(this, () => crystalOn);
        }

        protected override IEnumerable<string> PartsOn()
        {
            if(crystalOn) yield return "crystal";
            if(timers.Any(timer => timer.Running)) yield return "timer";
            if(receiving) yield return "uart";
        }

        private void BuildPower()
        {
            const long Power = 0x40000000, Comparator = Power + 0x510;
            var crystalAt = 0.0;

            crystalOn = false;
            OnTask(Power, () => { crystalOn = true; crystalAt = Now + 360; });
            OnTask(Power + 4, () => crystalOn = false);
            OnRead(Power + 0x100, () => Polled(crystalOn && Now >= crystalAt) ? 1u : 0);
            OnRead(Power + 0x104, () => 1); // the slow clock has started
            AfterWrite(Comparator, () =>
            {
                var mv = 1300 + 100 * (this[Comparator] >> 1 & 15);
                if(Has(Comparator, 1) && SupplyMv < mv) this[Power + 0x108] = 1;
            });
            foreach(var block in Enumerable.Range(0, 9))
            {
                OnWrite(Power + 0x904 + 16 * block, sections => PowerRam(block, sections, true));
                OnWrite(Power + 0x908 + 16 * block, sections => PowerRam(block, sections, false));
            }
        }

        // A section loses its contents when it goes off or on, and a reset does not switch it.
        private void PowerRam(int block, uint sections, bool on)
        {
            var kb = block < 8 ? 4 : 32;
            for(var section = 0; section < (block < 8 ? 2 : 6); section++)
            {
                var address = (ulong)(0x20000000 + 1024 * (8 * block + kb * section));
                if((sections >> section & 1) == 0) continue;
                if(on ? !ramOff.Remove(address) : !ramOff.Add(address)) continue;
                RamKb += on ? kb : -kb;
                Fill(address, 1024 * kb, 0xa5);
            }
        }

        // The driver has each byte put into RAM by itself, and the next reception started at once.
        // So a byte is lost if its event is still up when the next one comes.
        private void BuildUart()
        {
            const long Uart = 0x40002000;
            const int Received = 0x110, Sent = 0x120, Stopped = 0x144;
            var raise = MapEvents(Uart, Received, Stopped);
            var moving = false;

            receiving = false;
            Serial.Depth = 1;
            Serial.ByteUs = () => 10 * Math.Pow(2, 32) / 16 / this[Uart + 0x524];
            Serial.Listens = () => receiving;
            Serial.Changed = () =>
            {
                if(moving || !Serial.HasByte) return;
                FaultIf(Has(Uart + Received, 1), "the UART has lost a byte");
                moving = true;
                Bus.WriteByte(this[Uart + 0x534], (byte)Serial.Take());
                moving = false;
                this[Uart + 0x53c] = 1;
                raise(Received);
            };
            OnTask(Uart, () => receiving = true);
            OnTask(Uart + 4, () =>
            {
                receiving = Has(Uart + 0x200, 1 << 5); // the shortcut starts it again
                if(!receiving) raise(Stopped);
            });
            OnTask(Uart + 8, () =>
            {
                foreach(var value in Bus.ReadBytes(this[Uart + 0x544], (int)this[Uart + 0x548]))
                {
                    Serial.Print(value);
                }
            });
            OnRead(Uart + Sent, () => Polled(Serial.IsDone) ? 1u : 0);
        }

        private Counter BuildTimer(int timer)
        {
            const int Channels = 4;
            var raise = MapEvents(timer, 0x140, 0x144, 0x148);
            var counter = new Counter(this, 1);
            var alarms = Enumerable.Range(0, Channels).Select(_ => new Alarm(this)).ToArray();

            void Arm(int channel)
            {
                alarms[channel].Cancel();
                if(!counter.Running) return;
                alarms[channel].Set(counter.UsUntil(this[timer + 0x540 + 4 * channel], ~0u),
                    () => raise(0x140 + 4 * channel));
            }
            void Run(bool on)
            {
                counter.Run(on);
                for(var channel = 0; channel < Channels - 1; channel++) Arm(channel);
            }

            OnTask(timer, () => Run(true));
            OnTask(timer + 4, () => Run(false));
            OnTask(timer + 0x0c, () => { counter.Clear(); Run(counter.Running); });
            OnTask(timer + 0x10, () => { Run(false); counter.Clear(); });
            OnWrite(timer + 0x510, prescaler => counter.TickUs = (1 << (int)prescaler) / 16.0);
            foreach(var channel in Enumerable.Range(0, Channels))
            {
                var compare = timer + 0x540 + 4 * channel;
                OnTask(timer + 0x40 + 4 * channel, () => this[compare] = counter.Value);
                AfterWrite(compare, () => Arm(channel));
            }
            return counter;
        }

        private void BuildRtc()
        {
            const long Rtc = 0x40011000;
            const uint Mask = 0xffffff;
            var raise = MapEvents(Rtc, 0x140);
            var counter = new Counter(this, 1e6 / 32768);
            var alarm = new Alarm(this);

            OnTask(Rtc, () => counter.Run(true));
            OnTask(Rtc + 4, () => counter.Run(false));
            OnWrite(Rtc + 0x508, prescaler => counter.TickUs = (prescaler + 1) * 1e6 / 32768);
            OnRead(Rtc + 0x504, () => counter.Value & Mask);
            OnWrite(Rtc + 0x540, target => alarm.Set(counter.UsUntil(target, Mask), () =>
            {
                if(Has(Rtc + 0x304, 1 << 16)) raise(0x140);
            }));
        }

        private void BuildSmallParts()
        {
            const long Thermometer = 0x4000c000, Rng = 0x4000d000, Watchdog = 0x40010000,
                Flash = 0x4001e000;

            void Kick() => KickWatchdog((this[Watchdog + 0x504] + 1) * 1e6 / 32768);

            OnRead(Thermometer + 0x100, () => 1);
            OnRead(Thermometer + 0x508, () => 93); // quarters of a degree
            OnRead(Rng + 0x100, () => 1);
            OnRead(Rng + 0x508, () => (uint)Random.Next(256));
            OnTask(Watchdog, () => { this[Watchdog + 0x400] = 1; Kick(); });
            OnWrite(Watchdog + 0x600, key => { if(key == 0x6e524635) Kick(); });
            OnRead(Flash + 0x400, () => 1);
            OnWrite(Flash + 0x508, page => ErasePage(page, 4096));
        }

        private readonly HashSet<ulong> ramOff = new();
        private Counter[] timers;
        private bool crystalOn, receiving;
    }

    // Port 0, as far as it latches the first button and selects the board's flash chip.
    public class Nrf52Port : IDoubleWordPeripheral, IKnownSize
    {
        public Nrf52Port(Nrf52840 chip)
        {
            this.chip = chip;
        }

        public long Size => 0x1000;
        public GPIO Select { get; } = new GPIO();
        public uint ReadDoubleWord(long offset) => offset == 0x520 ? chip.Latch : 0;
        public void Reset() => (chip.Latch, chip.SensesButton) = (0, false);

        public void WriteDoubleWord(long offset, uint value)
        {
            if((offset == 0x508 || offset == 0x50c) && value == 1 << 17) Select.Set(offset == 0x508);
            if(offset == 0x520) chip.Latch &= ~value;
            if(offset == 0x700 + 4 * 11) chip.SensesButton = (value >> 16 & 3) == 3;
        }

        private readonly Nrf52840 chip;
    }
}
