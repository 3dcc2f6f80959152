// SPDX-License-Identifier: LGPL-2.1-only

// iotlab-m3: an STM32F103 at 72 MHz, an AT86RF231, and an LPS331AP that reads 23.25 degrees.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    public class Stm32F103 : Chip
    {
        public Stm32F103(IMachine machine, CortexM cpu) : base(machine, cpu)
        {
            RamKb = 64;
            Reset();
        }

        public override long Size => 0x30000;

        public override void PressButton() => throw new InvalidOperationException("it has none");

        protected override void Build()
        {
            BuildClocks();
            BuildUart();
            BuildTimer();
            BuildRtc();
            BuildRadio();
            BuildFlash();
            BuildThermometer();
            BuildSupervision();
        }

        protected override IEnumerable<string> PartsOn()
        {
            if(timer.Running) yield return "timer";
            if(Has(Uart + 0x0c, 0x2004)) yield return "uart";
        }

        protected override void OnDeepSleep() =>
            FaultIf(Now < rtcBusyUntil, "STOP during a write to the RTC");

        // The chip leaves STOP on its internal oscillator.
        protected override void OnDeepWake()
        {
            this[Rcc] = 1;
            this[Rcc + 4] &= ~3u;
            After(1, UpdateRtc);
        }

        private void BuildClocks()
        {
            const uint Internal = 1, Crystal = 1 << 16, Pll = 1 << 24;
            var crystalAt = 0.0;

            // Each oscillator's flag "ready" is the bit above its switch.
            OnWrite(Rcc, value =>
            {
                if((value & ~this[Rcc] & Crystal) != 0) crystalAt = Now + 2000;
                this[Rcc] = value & (Internal | Crystal | Pll);
            });
            OnRead(Rcc, () =>
                this[Rcc] | (this[Rcc] & (Polled(Now >= crystalAt) ? ~0u : ~Crystal)) << 1);
            OnRead(Rcc + 4, () => this[Rcc + 4] & ~12u | (this[Rcc + 4] & 3) << 2);
            foreach(var slow in new[] { Rcc + 0x20, Rcc + 0x24 })
            {
                OnRead(slow, () => this[slow] | (this[slow] & 1) << 1);
            }
        }

        private void BuildUart()
        {
            const long Status = Uart, Data = Uart + 4, Divider = Uart + 8, Control = Uart + 0x0c;

            Serial.Depth = 1;
            Serial.ByteUs = () => 10 * this[Divider] / 72.0;
            Serial.Listens = () => Has(Control, 0x2004);
            Serial.Changed = () => Connections[37].Set(Serial.HasByte && Has(Control, 0x20));
            OnRead(Status, () => Serial.HasByte ? 0x20u | (Serial.IsDone ? 0xc0u : 0)
                : (Serial.TakesByte ? 0x80u : 0) | (Serial.IsDone ? 0x40u : 0));
            OnRead(Data, Serial.Take);
            OnWrite(Data, Serial.Print);
            AfterWrite(Control, Serial.Changed);
        }

        // TIM2 at 1 MHz, with its first comparator.
        private void BuildTimer()
        {
            const long Control = 0x40000000, Enabled = Control + 0x0c, Flags = Control + 0x10,
                Generate = Control + 0x14, Count = Control + 0x24, Compare = Control + 0x34;
            var alarm = new Alarm(this);

            void Update() => Connections[28].Set((this[Flags] & this[Enabled] & 0x1f) != 0);
            void Arm()
            {
                alarm.Cancel();
                if(!timer.Running) return;
                alarm.Set(timer.UsUntil(this[Compare], 0xffff), () =>
                {
                    this[Flags] |= 2;
                    Update();
                    Arm();
                });
            }

            timer = new Counter(this, 1);
            AfterWrite(Control, () => { timer.Run(Has(Control, 1)); Arm(); });
            AfterWrite(Compare, Arm);
            AfterWrite(Enabled, Update);
            OnWrite(Flags, value => { this[Flags] &= value; Update(); });
            OnWrite(Generate, value => { this[Flags] |= value & 0x1e; Update(); });
            OnRead(Count, () => timer.Value & 0xffff);
        }

        // It counts at 16,384 Hz. A write takes three periods of the crystal to get there.
        private void BuildRtc()
        {
            const long Low = Rtc + 4, AlarmHigh = Rtc + 0x20, AlarmLow = Rtc + 0x24;
            const uint Synchronised = 8, Configuring = 16, Idle = 32;
            const double CrystalUs = 1e6 / 32768;
            var counter = new Counter(this, 2 * CrystalUs);
            var alarm = new Alarm(this);
            var synchronisedAt = 0.0;

            void Arm(uint target) => alarm.Set(counter.UsUntil(target, ~0u) + CrystalUs, () =>
            {
                rtcFlags |= 2;
                Trigger(17);
                UpdateRtc();
            });

            rtcFlags = 0;
            counter.Run(true);
            AfterWrite(Rtc, UpdateRtc);
            OnRead(Low, () => rtcFlags | this[Low] & Configuring
                | (Polled(Now >= synchronisedAt) ? Synchronised : 0)
                | (Now >= rtcBusyUntil ? Idle : 0));
            OnWrite(Low, value =>
            {
                FaultIf(!Has(Power, 0x100), "a write to the RTC while it is locked");
                rtcFlags &= value;
                if((value & Synchronised) == 0) synchronisedAt = Now + CrystalUs;
                if(Has(Low, Configuring) && (value & Configuring) == 0)
                {
                    var target = this[AlarmHigh] << 16 | this[AlarmLow];
                    rtcBusyUntil = Now + 3 * CrystalUs;
                    After(3 * CrystalUs, () => Arm(target));
                }
                this[Low] = value;
                UpdateRtc();
            });
            AfterWrite(AlarmLow, () => FaultIf(Now < rtcBusyUntil, "a write to a busy RTC"));
            OnRead(Rtc + 0x18, () => counter.Value >> 16);
            OnRead(Rtc + 0x1c, () => counter.Value & 0xffff);
        }

        // Only a line of the EXTI ends STOP.
        private void UpdateRtc() => Connections[3].Set(!Deep && (rtcFlags & this[Rtc] & 7) != 0);

        private void Trigger(int line)
        {
            this[ExtiPending] |= this[ExtiRising] & 1u << line;
            UpdateExti();
        }

        private void UpdateExti()
        {
            var pending = this[ExtiPending] & this[ExtiMask];
            Connections[10].Set((pending & 1 << 4) != 0);
            Connections[41].Set((pending & 1 << 17) != 0);
        }

        private void BuildRadio()
        {
            const long PortA = 0x40010800, PortC = 0x40011000, Spi = 0x40013000;
            var radio = new At86rf2xx(this, 3, () => Trigger(4));
            byte? answer = null;

            foreach(var (offset, high) in new[] { (0x10, true), (0x14, false) })
            {
                OnWrite(PortA + offset, pins =>
                {
                    if(pins == 1 << 4) radio.SetSelectPin(high);
                    if(pins == 1 << 2) radio.SetSleepPin(high);
                });
                OnWrite(PortC + offset, pins => { if(pins == 1 << 1) radio.SetResetPin(high); });
            }
            OnRead(Spi + 8, () => answer.HasValue ? 3u : 2u);
            OnWrite(Spi + 0x0c, value => answer = radio.Exchange(value));
            OnRead(Spi + 0x0c, () => { var value = answer ?? 0; answer = null; return value; });
            AfterWrite(ExtiMask, UpdateExti);
            OnWrite(ExtiPending, value => { this[ExtiPending] &= ~value; UpdateExti(); });
        }

        private void BuildFlash()
        {
            const long Key = 0x40022004, Status = Key + 8, Control = Key + 0x0c, Page = Key + 0x10;

            OnRead(Status, () => 0);
            OnWrite(Key, _ => this[Control] = 0);
            OnWrite(Control, value =>
            {
                if((value & 0x42) == 0x42) ErasePage(this[Page], 2048);
                this[Control] = value & ~0x40u;
            });
        }

        // The I2C master, with a device that answers to any address.
        private void BuildThermometer()
        {
            const long Control = 0x40005400, Data = Control + 0x10, Status1 = Control + 0x14,
                Status2 = Control + 0x18;
            const uint Start = 0x100, Stop = 0x200, Count = unchecked((uint)((2325 - 4250) * 48 / 10));
            var written = 0;
            var register = 0u;

            OnWrite(Control, value =>
            {
                if((value & Start) != 0) (this[Status1], this[Status2], written) = (1, 3, 0);
                if((value & Stop) != 0) this[Status2] = 0;
                this[Control] = value & ~(Start | Stop);
            });
            OnWrite(Status1, _ => { });
            OnWrite(Data, value =>
            {
                if(written == 0) (this[Status1], this[Status2]) = (0xc6, (value & 1) == 0 ? 7u : 3u);
                if(written++ == 1) register = value;
            });
            OnRead(Data, () => register switch
            {
                0x0f => 0xbb, // who it is
                0x2b => Count & 0xff,
                0x2c => Count >> 8 & 0xff,
                _ => 0,
            });
        }

        // The supply's comparator, and the watchdog with its oscillator at the fastest, 60 kHz.
        private void BuildSupervision()
        {
            const long Key = 0x40003000, Prescaler = Key + 4, Reload = Key + 8;
            var started = false;

            OnRead(Power + 4, () =>
                Has(Power, 0x10) && SupplyMv < 2200 + 100 * (this[Power] >> 5 & 7) ? 4u : 0);
            OnWrite(Key, key =>
            {
                started |= key == 0xcccc;
                if(started && (key == 0xcccc || key == 0xaaaa))
                {
                    KickWatchdog((4 << (int)this[Prescaler]) * (this[Reload] + 1) / 0.06);
                }
            });
        }

        private const long Rtc = 0x40002800, Power = 0x40007000, ExtiMask = 0x40010400,
            ExtiRising = ExtiMask + 8, ExtiPending = ExtiMask + 0x14, Uart = 0x40013800,
            Rcc = 0x40021000;

        private Counter timer;
        private uint rtcFlags;
        private double rtcBusyUntil;
    }
}
