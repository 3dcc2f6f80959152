// SPDX-License-Identifier: LGPL-2.1-only

// samr21-xpro: a SAM R21 of revision A at 48 MHz, with its AT86RF233. It has no USB.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    public class SamR21 : Chip
    {
        public SamR21(IMachine machine, CortexM cpu) : base(machine, cpu)
        {
            RamKb = 32;
            Reset();
        }

        public override long Size => 0x2010000;

        public override void PressButton() => Trigger(8);

        // A write to a port's register that sets or clears pins.
        public void WritePort(long offset, uint pins)
        {
            if((offset & 0x7f) != 0x14 && (offset & 0x7f) != 0x18) return;
            var high = (offset & 0x7f) == 0x18;
            var portB = offset >= 0x80;
            if(portB && pins == 1u << 31) radio.SetSelectPin(high);
            if(portB && pins == 1 << 15) radio.SetResetPin(high);
            if(!portB && pins == 1 << 20) radio.SetSleepPin(high);
        }

        protected override void Build()
        {
            BuildSystem();
            BuildUart();
            BuildTimer();
            BuildRtc();
            BuildRadio();
        }

        protected override IEnumerable<string> PartsOn()
        {
            if(timer.Running) yield return "timer";
            if(Serial.Listens()) yield return "uart";
        }

        protected override void OnDeepSleep()
        {
            FaultIf(!Has(FlashControl, 3 << 8), "standby with the flash asleep: erratum 13140");
            FaultIf(SupplyMv <= 2700 && (this[FlashControl] >> 1 & 15) < 3, "too few wait states");
        }

        // Clocks that are ready at once, the brown-out detector, the flash and the watchdog.
        private void BuildSystem()
        {
            const long Detector = 0x40000834, Flash = 0x41004000, Watchdog = 0x40001000;
            const uint Detected = 1 << 10;

            bool IsLow() => Has(Detector, 2) && SupplyMv < 1436 + 34 * (this[Detector] >> 16 & 63);
            void Kick()
            {
                if(Has(Watchdog, 2)) KickWatchdog((8 << (int)(this[Watchdog + 1] & 15)) * 1e6 / 1024);
            }

            OnRead(0x4000080c, () => 0xffff & ~Detected | (IsLow() ? Detected : 0));
            OnRead(0x40000850, () => 7); // the PLL is locked
            OnRead(0x40000c00, () => 0); // the generic clocks' reset is over
            this[Detector] = 7 << 16 | 1 << 3 | 2;
            AfterWrite(Detector, () =>
                FaultIf(IsLow() && Has(Detector, 1 << 3), "the brown-out detector resets the chip"));
            OnRead(Flash + 0x14, () => 1);
            OnWrite(Flash, command => { if(command == 0xa502) ErasePage(2 * this[Flash + 0x1c], 256); });
            AfterWrite(Watchdog, Kick);
            AfterWrite(Watchdog + 8, Kick);

            // The extension header's SPI and I2C are set up at the boot, and never used.
            MapReset(0x42001c00);
            MapReset(0x42001400);
            OnRead(0x4200141a, () => 0x10);
        }

        // Bit 0 of a peripheral's first register clears all of its registers.
        private void MapReset(long control) => AfterWrite(control, () =>
        {
            if(!Has(control, 1)) return;
            for(var address = control; address < control + 0x40; address++) this[address] = 0;
        });

        // At 115,200 baud. It holds two bytes, and a third in its shift register.
        private void BuildUart()
        {
            const long Control = 0x42000800, Enabled = Control + 0x16, Data = Control + 0x28;

            Serial.Depth = 3;
            Serial.ByteUs = () => 1e7 / 115200;
            Serial.Listens = () => Has(Control, 2) && Has(Control + 4, 1 << 17);
            Serial.Changed = () => Connections[9].Set(Serial.HasByte && Has(Enabled, 4));
            MapReset(Control);
            SetAndClear(Enabled, Control + 0x14, Serial.Changed);
            OnRead(Control + 0x18, () =>
                (Serial.TakesByte ? 1u : 0) | (Serial.IsDone ? 2u : 0) | (Serial.HasByte ? 4u : 0));
            OnRead(Control + 0x1a, () => 0);
            OnRead(Data, Serial.Take);
            OnWrite(Data, Serial.Print);
        }

        // Maps a peripheral's three registers for interrupts, and returns what raises a flag.
        private Action<uint> MapInterrupts(int line, long disable, long enable, long flags)
        {
            void Update() => Connections[line].Set((this[flags] & this[enable]) != 0);

            SetAndClear(enable, disable, Update);
            OnWrite(flags, value => { this[flags] &= ~value; Update(); });
            return flag => { this[flags] |= flag; Update(); };
        }

        // TC4 with 32 bits at 1 MHz, and its first comparator.
        private void BuildTimer()
        {
            const long Control = 0x42003000, Compare = Control + 0x18;
            var raise = MapInterrupts(19, Control + 0x0c, Control + 0x0d, Control + 0x0e);
            var alarm = new Alarm(this);

            void Arm()
            {
                alarm.Cancel();
                if(timer.Running) alarm.Set(timer.UsUntil(this[Compare], ~0u), () => raise(0x10));
            }

            timer = new Counter(this, 1);
            OnWrite(Control, value =>
            {
                this[Control] = value & ~1u;
                timer.Run(Has(Control, 2));
                Arm();
            });
            AfterWrite(Compare, Arm);
            OnRead(Control + 0x10, () => timer.Value);
        }

        // A read or a write takes five to six periods of its crystal.
        private void BuildRtc()
        {
            const long Control = 0x40001400, Count = Control + 0x10, Compare = Control + 0x18;
            var raise = MapInterrupts(3, Control + 6, Control + 7, Control + 8);
            var counter = new Counter(this, 1e6 / 32768);
            var alarm = new Alarm(this);
            var busyUntil = 0.0;

            void Synchronise() => busyUntil = Now + counter.UsUntil(counter.Value + 6, ~0u);

            counter.Run(true);
            MapReset(Control);
            OnRead(Control + 0x0a, () => Polled(Now >= busyUntil) ? 0 : 0x80u);
            AfterWrite(Control + 2, () => { this[Count] = counter.Value + 2; Synchronise(); });
            AfterWrite(Compare, () =>
            {
                Synchronise();
                var us = counter.UsUntil(this[Compare] + 1, ~0u);
                FaultIf(Now + us < busyUntil || us > 4e9 * counter.TickUs, "an alarm is set too late");
                alarm.Set(us, () => raise(1));
            });
        }

        private void BuildRadio()
        {
            const long Eic = 0x40001800, Port = 0x41004400, Spi = 0x42001800;
            var raise = MapInterrupts(4, Eic + 8, Eic + 0x0c, Eic + 0x10);
            byte? answer = null;

            Trigger = line => raise(1u << line);
            radio = new At86rf2xx(this, 0x0b, () => Trigger(0));
            foreach(var offset in new[] { 0x14, 0x18, 0x94, 0x98 })
            {
                OnWrite(Port + offset, pins => WritePort(offset, pins));
            }
            MapReset(Spi);
            OnRead(Spi + 0x18, () => answer.HasValue ? 7u : 3u);
            OnWrite(Spi + 0x28, value => answer = radio.Exchange(value));
            OnRead(Spi + 0x28, () => { var value = answer ?? 0; answer = null; return value; });
        }

        private const long FlashControl = 0x41004004;

        private Action<int> Trigger;
        private At86rf2xx radio;
        private Counter timer;
    }

    // The ports' second address, on the processor's own bus. Every input reads high.
    public class SamR21Ports : IDoubleWordPeripheral, IKnownSize
    {
        public SamR21Ports(SamR21 chip)
        {
            this.chip = chip;
        }

        public long Size => 0x200;
        public uint ReadDoubleWord(long offset) => (offset & 0x7f) == 0x20 ? ~0u : 0;
        public void WriteDoubleWord(long offset, uint value) => chip.WritePort(offset, value);
        public void Reset() { }

        private readonly SamR21 chip;
    }
}
